package window

import (
	"fmt"
	"testing"
)

func TestClocksOfEarlierTaskCountsAreDeletedAndReopenNothing(t *testing.T) {
	b := newBolt(t, twoSeconds, 1, true)
	everyKey := func(second int64) (events []event) {
		for key := range 200 {
			events = append(events, event{fmt.Sprintf(`"k%d"`, key), epoch + second*1000, key})
		}
		return events
	}
	const most = 9
	for count := 2; count <= most; count++ {
		b.restart(count)
		b.send(0, everyKey(int64(count)*10)...)
	}
	for _, count := range []int{most, most, 2, 5} {
		b.restart(count)
		if late := len(b.send(0, everyKey(most*10-3)...)); late != 200 {
			t.Errorf("with %d tasks, %d of 200 old tuples were late", count, late)
		}
		b.save()
		clocks := 0
		for _, entry := range b.store {
			if entry.Shared {
				clocks++
			}
		}
		if clocks != most {
			t.Errorf("with %d tasks, %d clocks are saved, want %d", count, clocks, most)
		}
	}
}
