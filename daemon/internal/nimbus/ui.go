package nimbus

import "net/http"

// SetUILink gives Nimbus the link to hand to members. It must precede Run.
func (n *Nimbus) SetUILink(link string) { n.uiLink = link }

func (n *Nimbus) describeUI(*monitor, *http.Request) (any, error) { return n.uiLink, nil }
