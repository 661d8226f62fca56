//go:build !linux

package meter

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
)

// Scan reads the usage of every process group.
func Scan() (Groups, error) {
	out, err := exec.CommandContext(context.Background(), "/bin/ps", "-A", "-S", "-o", "pgid=", "-o", "rss=", "-o", "time=").Output()
	groups := Groups{}
	for line := range strings.Lines(string(out)) {
		var group int
		var kib int64
		var minutes, seconds float64
		if _, err := fmt.Sscanf(strings.TrimSpace(line), "%d %d %f:%f", &group, &kib, &minutes, &seconds); err == nil {
			groups.add(group, 60*minutes+seconds, kib<<10)
		}
	}
	return groups, err
}

// unshared cannot tell here which pages the processes of some groups share.
func unshared(_ []int, resident int64) int64 { return resident }
