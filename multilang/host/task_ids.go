package host

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"rainband/multilang/component"
	"rainband/multilang/protocol"
)

// answersAhead is how many emits are answered before they are made.
const answersAhead = 2048

// taskIDs answers classic emits. Storm's Python and Ruby libraries wait for an answer to every one, which
// costs more than all else that they do. But they queue answers that come early. So where every emit is
// bound to go to the same tasks, the true answer is sent ahead.
type taskIDs struct {
	packer packer
	// fixed is the answer to every emit, or nil if each must be waited for. ahead counts the unused copies.
	fixed []byte
	ahead int
}

func newTaskIDs(c *child, argv []string) taskIDs {
	ids := taskIDs{packer: packer{writer: c.writer}}
	if tasks, fixed := fixedReceivers(c.task); fixed && usesQueueingLibrary(argv, c.task.Dir) {
		ids.fixed = appendTasks(nil, tasks)
	}
	return ids
}

// answer reports whether the child had to wait for it.
func (t *taskIDs) answer(tasks []int) (waited bool) {
	if t.fixed == nil {
		t.packer.writer.send(append(appendTasks(nil, tasks), protocol.Terminator...))
		return true
	}
	if t.ahead--; t.ahead < answersAhead/2 {
		for ; t.ahead < answersAhead; t.ahead++ {
			t.packer.text = append(t.packer.text, t.fixed...)
			t.packer.endMessage()
		}
		t.packer.flush()
	}
	return false
}

func appendTasks(text []byte, tasks []int) []byte {
	text = append(text, '[')
	for i, task := range tasks {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, int64(task), 10)
	}
	return append(text, ']')
}

// fixedReceivers returns the tasks that get every tuple of a component, if no stream or value changes them.
func fixedReceivers(task *component.Task) (receivers []int, fixed bool) {
	if len(task.Outputs) != 1 {
		return nil, false
	}
	for _, edge := range task.Subscribers {
		var tasks []int
		for id, owner := range task.Components {
			if owner == edge.To {
				tasks = append(tasks, id)
			}
		}
		slices.Sort(tasks)
		switch {
		case edge.Grouping == component.Global:
			tasks = tasks[:1]
		case edge.Grouping == component.Direct || (edge.Grouping != component.All && len(tasks) > 1):
			return nil, false
		}
		receivers = append(receivers, tasks...)
	}
	return receivers, true
}

// usesQueueingLibrary reports whether a command runs a script that loads Storm's own library from beside it.
// The handshake does not say, and other libraries die of an answer that they did not ask for.
func usesQueueingLibrary(argv []string, dir string) bool {
	script := argv[len(argv)-1]
	extension := filepath.Ext(script)
	if len(argv) > 2 || (extension != ".py" && extension != ".rb") {
		return false
	}
	if !filepath.IsAbs(script) {
		script = filepath.Join(dir, script)
	}
	source, _ := os.ReadFile(script)
	library, _ := os.ReadFile(filepath.Join(filepath.Dir(script), "storm"+extension))
	loadsIt := regexp.MustCompile(`(?m)^(import storm\b|from storm import |require(_relative)? ['"](\./)?storm['"])`)
	return bytes.Contains(library, []byte("pending_taskids")) && loadsIt.Match(source)
}
