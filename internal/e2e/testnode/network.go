package testnode

import (
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"sync/atomic"

	"github.com/miekg/dns"
)

var networkCount atomic.Int32

// A network is a bridge without an external route, and a DNS server at the bridge's address.
type network struct {
	bridge    string
	prefix    string // of a /24 in the range reserved for tests
	dnsServer *dns.Server
}

func newNetwork(handleDNSQuery dns.HandlerFunc) (*network, error) {
	id := networkCount.Add(1)
	n := &network{bridge: fmt.Sprint("pods", id), prefix: fmt.Sprintf("198.%d.%d.", 18+id/256, id%256)}
	err := runIPCommands(
		"link add "+n.bridge+" type bridge",
		"address add "+n.getNameServerAddress()+"/24 dev "+n.bridge,
		"link set "+n.bridge+" up",
	)
	if err != nil {
		return nil, err
	}
	socket, err := net.ListenPacket("udp", n.getNameServerAddress()+":53")
	if err != nil {
		return nil, err
	}
	n.dnsServer = &dns.Server{PacketConn: socket, Handler: handleDNSQuery}
	go n.dnsServer.ActivateAndServe() //nolint:errcheck // it fails when close closes the socket
	return n, nil
}

func (n *network) getNameServerAddress() string { return n.prefix + "1" }

func (n *network) close() error {
	return errors.Join(n.dnsServer.PacketConn.Close(), runIPCommands("link delete "+n.bridge))
}

// A host is a network endpoint. Its namespace and its link have the same name.
type host struct{ name, address string }

func (n *network) getHost(index int) host {
	return host{name: fmt.Sprintf("%s-%d", n.bridge, index), address: fmt.Sprint(n.prefix, index+2)}
}

func (n *network) connect(h host) error {
	namespaceFlag := "-netns " + h.name + " "
	return runIPCommands(
		"netns add "+h.name,
		"link add "+h.name+" type veth peer name eth0 netns "+h.name,
		"link set "+h.name+" master "+n.bridge+" up",
		namespaceFlag+"address add "+h.address+"/24 dev eth0",
		namespaceFlag+"link set eth0 up",
		namespaceFlag+"link set lo up",
	)
}

func (h host) disconnect() error { return runIPCommands("netns delete " + h.name) }

func runIPCommands(commands ...string) error {
	for _, command := range commands {
		if output, err := exec.Command("ip", strings.Fields(command)...).CombinedOutput(); err != nil {
			return fmt.Errorf("ip %s: %w: %s", command, err, output)
		}
	}
	return nil
}
