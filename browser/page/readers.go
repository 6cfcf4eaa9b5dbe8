package page

var readers = map[string]Handler{}
