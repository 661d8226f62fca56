package engine_test

import (
	"strings"
	"testing"
)

func TestAChildIsNotGivenTheStoresPassword(t *testing.T) {
	p := project(t, "config: {rainband.store.url: 'postgres://rain:hunter2@127.0.0.1/none', colour: teal}\n"+counting("count: 1")+through(""),
		files{"work.py": bolt(`
    def initialize(self, conf, context): kit.note('conf', repr(conf))
    def process(self, tup): pass`)})
	p.MustRun("run")
	if seen := p.Read("conf"); !strings.Contains(seen, "teal") || strings.Contains(seen, "hunter2") {
		t.Errorf("the child got %s", seen)
	}
}
