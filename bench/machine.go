package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"rainband/tests/testkit"
)

// preface says what the figures were measured on.
func (r *report) preface(b *bench) {
	fmt.Fprintln(r.out, "## Setting")
	r.markdown([]string{"What", "Value"}, [][]string{
		{"Hardware", fmt.Sprintf("%s, %d cores, %s", processor(), runtime.NumCPU(), memory())},
		{"System", firstLine("uname", "-sm")},
		{"Load average before the run", find(`load averages?: ([\d.]+)`, firstLine("uptime"))},
		{"Go", runtime.Version()},
		{"Python", firstLine(testkit.Path(".tools", "python", "bin", "python3"), "--version")},
		{"Node", firstLine("node", "--version")},
		{"Ruby", firstLine("ruby", "-e", "puts RUBY_VERSION")},
		{"Bash", firstLine("bash", "-c", "echo $BASH_VERSION")},
		{"Java", firstLine("java", "--version")},
		{"Apache Storm", stormVersion()},
		{"Text", fmt.Sprintf("%s, repeated to %s words", b.corpus.name, wordsPerSecond.number(float64(b.words)))},
	})
}

const unknown = "unknown"

func firstLine(program string, args ...string) string {
	out, err := exec.Command(program, args...).Output()
	if err != nil {
		return unknown
	}
	line, _, _ := strings.Cut(string(out), "\n")
	return line
}

// find returns what the pattern's group matches in text.
func find(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return unknown
}

func processor() string {
	if info, err := os.ReadFile("/proc/cpuinfo"); err == nil {
		return find(`model name\s*: (.*)`, string(info))
	}
	return firstLine("sysctl", "-n", "machdep.cpu.brand_string")
}

func memory() string {
	pages, err := strconv.Atoi(firstLine("getconf", "_PHYS_PAGES"))
	if err != nil {
		return unknown + " memory"
	}
	return fmt.Sprintf("%.0f GiB", float64(pages)*float64(os.Getpagesize())/(1<<30))
}

// cpuTime returns how much a process has computed so far, to a hundredth of a second.
func cpuTime(pid int) (time.Duration, error) {
	if runtime.GOOS != "linux" {
		return time.ParseDuration(strings.Replace(strings.TrimSpace(firstLine("ps", "-o", "time=", "-p", strconv.Itoa(pid))), ":", "m", 1) + "s")
	}
	stat, err := readStat(pid)
	return stat.cpu, err
}
