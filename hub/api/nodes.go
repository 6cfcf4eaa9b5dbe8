package api

func (o operation) listNodes() (any, error) {
	nodes, err := o.Nodes()
	return listOf("nodes", nodes), err
}

func (o operation) drainNode(name string) (any, error) {
	if err := o.DrainNode(name); err != nil {
		return nil, err
	}
	return o.listNodes()
}
