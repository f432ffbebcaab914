package testnode

import (
	"context"
	"fmt"
	"net"
	"strings"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// A dnsRecord maps a fully qualified name to a pod's address.
type dnsRecord struct{ name, address string }

func (n *Node) getDomain() string { return n.Namespace + ".svc.cluster.local" }

// handleDNSQuery answers query like the cluster DNS.
func (n *Node) handleDNSQuery(client dns.ResponseWriter, query *dns.Msg) {
	reply := new(dns.Msg).SetRcode(query, dns.RcodeNameError)
	reply.Authoritative, reply.RecursionAvailable = true, true
	records, err := n.listRecords()
	if err != nil {
		reply.Rcode = dns.RcodeServerFailure
	}
	question := query.Question[0]
	header := dns.RR_Header{Name: question.Name, Rrtype: question.Qtype, Class: dns.ClassINET}
	for _, r := range records {
		reverse, _ := dns.ReverseAddr(r.address)
		switch {
		case strings.EqualFold(question.Name, r.name):
			reply.Rcode = dns.RcodeSuccess
			if question.Qtype == dns.TypeA {
				reply.Answer = append(reply.Answer, &dns.A{Hdr: header, A: net.ParseIP(r.address)})
			}
		case question.Name == reverse && question.Qtype == dns.TypePTR && reply.Answer == nil:
			reply.Rcode = dns.RcodeSuccess
			reply.Answer = []dns.RR{&dns.PTR{Hdr: header, Ptr: r.name}}
		}
	}
	_ = client.WriteMsg(reply) // the client retries after a timeout
}

// listRecords returns the records that headless Services publish for running pods.
func (n *Node) listRecords() ([]dnsRecord, error) {
	services, err := n.API.Services(n.Namespace).List(context.Background(), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	var records []dnsRecord
	for _, service := range services.Items {
		for _, p := range n.pods {
			if !isPublished(service.Spec, p) {
				continue
			}
			name := service.Name + "." + n.getDomain() + "."
			if p.Spec.Hostname != "" && p.Spec.Subdomain == service.Name {
				records = append(records, dnsRecord{p.Spec.Hostname + "." + name, p.host.address})
			}
			records = append(records, dnsRecord{name, p.host.address})
		}
	}
	return records, nil
}

func isPublished(service corev1.ServiceSpec, p *pod) bool {
	phase := p.getPhase()
	return service.ClusterIP == corev1.ClusterIPNone && len(service.Selector) > 0 &&
		labels.SelectorFromSet(service.Selector).Matches(labels.Set(p.Labels)) &&
		(phase == corev1.PodRunning || phase == corev1.PodPending && service.PublishNotReadyAddresses)
}

// getHostname returns the host name inside the pod's containers.
func (p *pod) getHostname() string {
	switch {
	case p.Spec.HostNetwork:
		return p.host.name
	case p.Spec.Hostname != "":
		return p.Spec.Hostname
	}
	return p.Name
}

// buildResolverFiles returns the pod's name resolution files, by path relative to /etc.
func (p *pod) buildResolverFiles() map[string]string {
	names := p.getHostname()
	if p.Spec.Subdomain != "" && !p.Spec.HostNetwork {
		names = fmt.Sprintf("%s.%s.%s %[1]s", names, p.Spec.Subdomain, p.node.getDomain())
	}
	sources := "files dns"
	if p.Spec.HostNetwork && p.Spec.DNSPolicy != corev1.DNSClusterFirstWithHostNet {
		sources = "files"
	}
	return map[string]string{
		"hosts":         fmt.Sprintf("127.0.0.1 localhost\n%s %s\n", p.host.address, names),
		"nsswitch.conf": "hosts: " + sources + "\n",
		"resolv.conf": fmt.Sprintf("nameserver %s\nsearch %s svc.cluster.local cluster.local\noptions ndots:5\n",
			p.node.network.getNameServerAddress(), p.node.getDomain()),
	}
}
