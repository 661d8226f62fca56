package state

import (
	"fmt"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

func TestUndoneCallsLeaveTheOtherTuplesInOrder(t *testing.T) {
	t.Parallel()
	const count, every = 120_000, 5000
	var input strings.Builder
	for n := range count {
		fmt.Fprintln(&input, n+1)
	}
	p := testkit.NewProject(t, map[string]string{"input.txt": input.String(), "topology.yaml": `
name: order
spouts:
  lines: {use: file, with: {path: input.txt}}
bolts:
  follow: {run: python3 follow.py, state: true, inputs: [{from: lines, grouping: global}], outputs: [word, count]}
  print: {use: stdout, inputs: [follow]}
`, "follow.py": fmt.Sprintf(`
from rainband import Bolt

class Follow(Bolt):
    def process(self, tup):
        n = int(tup.values[0])
        if n %% %d == 0:
            return self.reject(tup, "unwanted")
        if n > self.state.get("last", 0):
            self.state["rises"] = self.state.get("rises", 0) + 1
        self.state["last"] = n

    def finish(self):
        self.emit(["rises", self.state["rises"]])

Follow().run()
`, every)})
	result := p.Run("run").WantStatus(3).WantStderr(fmt.Sprint(count/every, " records dead-lettered"))
	if got := testkit.Records[wordCount](t, result.Stdout); len(got) != 1 || got[0].Count != count-count/every {
		t.Errorf("got %v, want %d rises", got, count-count/every)
	}
}
