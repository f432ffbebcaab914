package kube

import (
	"fmt"
	"strconv"
	"strings"
)

// maxLength is that of a DNS label.
const maxLength = 63

// Role is the name and the size of a group of identical pods. A count below 1 is treated as 1.
type Role struct {
	// Name is the replicated job, replica type or task. A TrainJob's is "node",
	// and an indexed Job has none.
	Name string
	Pods int // in each Job
	Jobs int // a replicated job's replicas
	// NonIndexed is set if the pod names of a JobSet have no index.
	NonIndexed bool
}

// ValidateName returns an error if name, or a name that the operator derives from it for role, is invalid.
func (k *Kind) ValidateName(name string, role Role) error {
	if err := validateCharacters(name); err != nil {
		return err
	}
	if !k.AllowsLeadingDigit && name[0] <= '9' {
		return fmt.Errorf("the name %q must start with a letter, since a Service is named after it", name)
	}
	nameType, suffix := k.DeriveName(role)
	if limit := k.GetMaxNameLength(role); len(name) > limit {
		return fmt.Errorf("the name has %d characters, but the maximum is %d: the %s NAME%s may have at most %d",
			len(name), max(limit, 0), nameType, suffix, maxLength)
	}
	return nil
}

// GetMaxNameLength returns the length of the longest name that ValidateName accepts for role.
func (k *Kind) GetMaxNameLength(role Role) int {
	_, suffix := k.DeriveName(role)
	return maxLength - len(suffix)
}

// ValidateDNSLabel returns an error if name is invalid for a container, a volume or a role.
func ValidateDNSLabel(name string) error {
	if len(name) > maxLength {
		return fmt.Errorf("the name has %d characters, but the maximum is %d", len(name), maxLength)
	}
	return validateCharacters(name)
}

func validateCharacters(name string) error {
	if name == "" || strings.Trim(name, "-") != name || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return fmt.Errorf("the name %q must be lower-case letters, digits and inner hyphens", name)
	}
	return nil
}

// formatLastIndex returns the suffix of the last of count replicas.
func formatLastIndex(count int) string { return "-" + strconv.Itoa(max(count, 1)-1) }

// formatLastReplica returns the suffix of the last of count replicas of the role.
func (r Role) formatLastReplica(count int) string {
	return "-" + strings.ToLower(r.Name) + formatLastIndex(count)
}
