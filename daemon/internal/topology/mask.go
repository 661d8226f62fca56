package topology

import (
	"maps"

	"rainband/daemon/internal/config"
	"rainband/multilang/component"
)

// Masked returns a copy that is fit to show, with secrets hidden as [config.Masked] hides them.
func (t *Topology) Masked() *Topology {
	masked := *t
	masked.Config = config.Masked(t.Config)
	masked.Components = make([]*Component, len(t.Components))
	for i, c := range t.Components {
		masked.Components[i] = c.masked()
	}
	return &masked
}

func (c *Component) masked() *Component {
	masked := *c
	masked.Config = config.Masked(c.Config)
	masked.With = component.Options(config.Masked(config.Values(c.With)))
	for _, name := range c.Secrets {
		masked.With[name] = config.MaskedText("secret", "")
	}
	masked.Env = maps.Clone(c.Env)
	for name, text := range c.Env {
		masked.Env[name] = config.MaskedText(name, text)
	}
	masked.Run = nil
	for _, arg := range c.Run {
		masked.Run = append(masked.Run, config.MaskedText("", arg))
	}
	if c.Pipe != nil {
		pipe := *c.Pipe
		pipe.Command = config.MaskedText("", pipe.Command)
		masked.Pipe = &pipe
	}
	return &masked
}
