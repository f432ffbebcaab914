package job

import (
	"fmt"
	"hash/crc32"
	"strings"
)

// maxNameLength lets every target append the suffixes for 100,000 nodes.
const maxNameLength = 40

// SanitizeName turns a key such as "LR=0.1" into a name that every target accepts.
func SanitizeName(key string) string {
	name := strings.Join(strings.FieldsFunc(strings.ToLower(key), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
	if name == "" || name[0] < 'a' {
		name = strings.TrimSuffix("job-"+name, "-")
	}
	if len(name) > maxNameLength {
		return AppendDigest(name, key)
	}
	return name
}

// AppendDigest appends a checksum of key to name, to distinguish keys that sanitize to the same name.
func AppendDigest(name, key string) string { return appendDigest(name, key, maxNameLength) }

// MinShortenedLength is the length of one character and a digest.
const MinShortenedLength = len("a-01234567")

// ShortenName returns name, or a prefix and a checksum of it if name is longer than maxLength. maxLength must then be at
// least MinShortenedLength.
func ShortenName(name string, maxLength int) string {
	if len(name) <= maxLength {
		return name
	}
	return appendDigest(name, name, maxLength)
}

func appendDigest(name, key string, maxLength int) string {
	digest := fmt.Sprintf("-%08x", crc32.ChecksumIEEE([]byte(key)))
	return strings.TrimRight(name[:min(len(name), maxLength-len(digest))], "-") + digest
}
