package process

import (
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// reaperScript keeps a list of process groups, and kills them when its stdin ends. That happens
// when this program dies, even by SIGKILL.
const reaperScript = `trap '' HUP INT TERM
groups=' '
while read -r change id; do
  case $change in
    add) groups="$groups$id " ;;
    *) groups="${groups%% $id *} ${groups#* $id }" ;;
  esac
done
for id in $groups; do kill -s KILL -- "-$id"; done`

var reaper = groupReaper{groups: map[int]bool{}}

// groupReaper runs one reaperScript, starting it on demand and again if it has died.
type groupReaper struct {
	mu     sync.Mutex
	input  io.WriteCloser
	groups map[int]bool
}

// start starts a command that makes a group of its own, and puts that group on the list.
func (r *groupReaper) start(command *exec.Cmd) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.input == nil {
		if err := r.launch(); err != nil {
			return fmt.Errorf("starting the reaper: %w", err)
		}
	}
	if err := command.Start(); err != nil {
		return err
	}
	r.groups[command.Process.Pid] = true
	r.tell("add", command.Process.Pid)
	return nil
}

func (r *groupReaper) forget(group int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.groups, group)
	r.tell("drop", group)
}

// tell ignores a failed write: the script has died, and its successor gets the whole list.
func (r *groupReaper) tell(change string, group int) {
	if r.input != nil {
		_, _ = fmt.Fprintln(r.input, change, group)
	}
}

func (r *groupReaper) launch() error {
	script := &exec.Cmd{
		Path: "/bin/sh", Args: []string{"sh", "-c", reaperScript, "rainband-reaper"},
		Dir: "/", Env: []string{}, SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	input, err := script.StdinPipe()
	if err != nil {
		return err
	}
	if err := script.Start(); err != nil {
		return err
	}
	r.input = input
	for group := range r.groups {
		r.tell("add", group)
	}
	go func() {
		_ = script.Wait()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.input = nil
		_ = r.launch() // on failure, the next start tries again and reports it
	}()
	return nil
}
