package window

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// The years 1 to 9999, which every language's dates can hold.
const earliest, latest = -62_135_596_800_000, 253_402_300_799_999

type unit struct {
	name      string
	perSecond int64
}

var units = [...]unit{{"s", 1}, {"ms", 1e3}, {"us", 1e6}, {"ns", 1e9}}

// An epoch number needs no unit if one puts it between these, in 1973 and 2286. At most one can.
const plainFromSeconds, plainToSeconds = 1e8, 1e10

// parseTime reads a JSON value as a time. The error completes a sentence about the field.
func parseTime(value []byte, unitName string, assumeUTC bool) (int64, error) {
	text := string(value)
	if value[0] == '"' {
		if text = text[1 : len(text)-1]; strings.Contains(text, `\`) {
			var unescaped string
			_ = json.Unmarshal(value, &unescaped) // it is a valid string
			text = unescaped
		}
		if strings.Contains(text, ":") || strings.Count(text, "-") == 2 && text[0] != '-' {
			return parseDate(text, value, assumeUTC)
		}
	}
	whole, err := strconv.ParseInt(text, 10, 64)
	number, isWhole := float64(whole), err == nil
	if !isWhole {
		if number, err = strconv.ParseFloat(text, 64); err != nil || math.IsNaN(number) {
			return 0, notATime(value)
		}
	}
	u, found := findUnit(unitName, number)
	if !found {
		return 0, fmt.Errorf("holds %.60s, which could be in more than one unit; set the window's `unit` to s, ms, us or ns", value)
	}
	switch seconds := number / float64(u.perSecond); {
	case seconds < earliest/1e3 || seconds > latest/1e3:
		return 0, fmt.Errorf("holds %.60s, which in %s is outside the years 1 to 9999; check the window's `unit`", value, u.name)
	case !isWhole: // rounded to microseconds first, or .123 might become 122 ms
		return floorDiv(int64(math.Round(number*(1e6/float64(u.perSecond)))), 1e3), nil
	case u.perSecond == 1:
		return whole * 1e3, nil
	}
	return floorDiv(whole, u.perSecond/1e3), nil
}

func findUnit(name string, number float64) (unit, bool) {
	for _, u := range units {
		if seconds := number / float64(u.perSecond); name == u.name || name == "" && seconds >= plainFromSeconds && seconds < plainToSeconds {
			return u, true
		}
	}
	return unit{}, false
}

// These are RFC 3339, and how strftime, databases and spreadsheets write a time. Seconds may have a fraction.
var (
	zonedLayouts    = [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07"}
	zonelessLayouts = [...]string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}
)

// parseDate also takes the space and the lower case that RFC 3339 allows.
func parseDate(text string, value []byte, assumeUTC bool) (int64, error) {
	text = strings.ToUpper(strings.Replace(text, " ", "T", 1))
	for _, layout := range zonedLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at.UnixMilli(), nil
		}
	}
	for _, layout := range zonelessLayouts {
		if at, err := time.Parse(layout, text); err == nil && assumeUTC {
			return at.UnixMilli(), nil
		} else if err == nil {
			return 0, fmt.Errorf("holds %.60s, which has no time zone; add `zone: UTC` to the window to take it as it is written", value)
		}
	}
	return 0, notATime(value)
}

func notATime(value []byte) error {
	return fmt.Errorf("holds %.60s, which is neither an epoch number nor an RFC 3339 time with a zone, like 2024-05-01T12:00:00Z", value)
}

func formatTime(at int64) string { return time.UnixMilli(at).UTC().Format(time.RFC3339Nano) }

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}
