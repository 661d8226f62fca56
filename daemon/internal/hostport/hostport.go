// Package hostport reads the hosts and addresses that settings name.
package hostport

import (
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// Join returns the address of a port on a host. An IPv6 host may come with or without its brackets.
func Join(host string, port int) string {
	return net.JoinHostPort(strings.Trim(host, "[]"), strconv.Itoa(port))
}

// WithPort adds a port to each host that names none.
func WithPort(hosts []string, port int) []string {
	addresses := make([]string, len(hosts))
	for i, host := range hosts {
		addresses[i] = host
		if _, _, err := net.SplitHostPort(host); err != nil {
			addresses[i] = Join(host, port)
		}
	}
	return addresses
}

// Host returns an address without its port, if it has one, and without brackets.
func Host(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return strings.Trim(address, "[]")
}

// IsLoopback reports whether only this machine can reach a host or an address.
func IsLoopback(address string) bool {
	host := Host(address)
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// IsWildcard reports whether a listener on a host takes every interface, so that the host is no name to dial.
func IsWildcard(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }
