package testkit

import (
	"fmt"
	"strconv"
	"testing"
)

// RedisPassword is in every Redis URL. No output of Rainband may contain it.
const RedisPassword = "hunter4-of-the-tests"

// Redis is a real server on a free loopback port. It logs each write before it answers, so a kill loses none.
type Redis struct {
	// Process is the present life of the server.
	*Process
	Addr, URL string

	project *Project
	args    []string
}

// StartRedis starts a server that lasts until the test ends. args are further arguments for it.
func StartRedis(tb testing.TB, args ...string) *Redis {
	tb.Helper()
	port := strconv.Itoa(FreePort(tb))
	r := &Redis{Addr: "127.0.0.1:" + port, project: NewProject(tb, nil)}
	r.URL = fmt.Sprintf("redis://:%s@%s", RedisPassword, r.Addr)
	r.args = append([]string{
		"--bind", "127.0.0.1", "--port", port, "--requirepass", RedisPassword,
		"--save", "", "--appendonly", "yes", "--appendfsync", "no", "--auto-aof-rewrite-percentage", "0",
	}, args...)
	r.Start()
	return r
}

// Start starts a killed server again, with its data, and waits until it serves.
func (r *Redis) Start() {
	r.project.tb.Helper()
	r.Process = r.project.StartProgram(Program(r.project.tb, "redis-server"), r.args...)
	r.WaitForOutput("Ready to accept connections")
}
