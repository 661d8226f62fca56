package window

import (
	"fmt"
	"time"

	"rainband/daemon/internal/topology"
)

// sortingSpan is the stretch of event time whose tuples are put in order together, and then counted.
const sortingSpan = 1000

// shape is the part of a window's definition that decides how its tuples are kept.
type shape struct {
	length, slide, gap int64
	// tuples and step are the size and slide of a count window.
	tuples, step int64
	eventTime    bool
}

func shapeOf(spec topology.Window) shape {
	s := shape{
		length: spec.Length.Milliseconds(), slide: spec.Slide.Milliseconds(), gap: spec.Gap.Milliseconds(),
		tuples: int64(spec.Count), step: int64(spec.SlideCount), eventTime: spec.Time != "",
	}
	if s.tuples > 0 && s.eventTime {
		s.length, s.slide = sortingSpan, sortingSpan
	}
	return s
}

// endAfter returns the first end of a time window that is later than at. Windows start on multiples of the slide.
func (s *shape) endAfter(at int64) int64 {
	return (floorDiv(at-s.length, s.slide)+1)*s.slide + s.length
}

func (s *shape) describe() string {
	span := func(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }
	text := fmt.Sprintf("{length: %v, slide: %v}", span(s.length), span(s.slide))
	if s.tuples > 0 {
		text = fmt.Sprintf("{count: %d, slide: %d}", s.tuples, s.step)
	} else if s.gap > 0 {
		text = fmt.Sprintf("{gap: %v}", span(s.gap))
	}
	if s.eventTime {
		return text + " in event time"
	}
	return text + " in processing time"
}
