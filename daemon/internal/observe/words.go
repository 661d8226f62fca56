package observe

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Seconds spells a span of time to three figures, as in 50.3ms.
func Seconds(seconds float64) string {
	if seconds <= 0 {
		return "0s"
	}
	unit := math.Pow(10, math.Floor(math.Log10(seconds))-2)
	if seconds >= 60 {
		unit = 1
	}
	return time.Duration(math.Round(math.Round(seconds/unit) * unit * float64(time.Second))).String()
}

// Amount spells a rate or a count, with a decimal only where it matters.
func Amount(amount float64) string {
	if amount < 10 {
		return strconv.FormatFloat(math.Round(amount*10)/10, 'f', -1, 64)
	}
	return humanize.Commaf(math.Round(amount))
}

// Percent spells a share from 0 to 1.
func Percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func counted[N int | uint64](count N, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return Amount(float64(count)) + " " + noun + "s"
}

// gist shortens an error to the line that names its cause: the last of a Python traceback, and otherwise the first.
func gist(message string) string {
	lines := strings.Split(strings.TrimSpace(message), "\n")
	if strings.Contains(message, "Traceback (most recent call last)") {
		lines = lines[len(lines)-1:]
	}
	return fmt.Sprintf("%.200s", strings.TrimSpace(lines[0]))
}
