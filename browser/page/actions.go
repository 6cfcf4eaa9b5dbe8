package page

var actions = map[string]Handler{}
