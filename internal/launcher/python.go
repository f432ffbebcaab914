package launcher

import (
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/symbolic"
)

// IsPython reports whether word is a Python interpreter: python3.11, /opt/venv/bin/python or an unknown $PYTHON.
func IsPython(word symbolic.Value) bool {
	return strings.TrimRight(path.Base(word.Pattern()), "0123456789.") == "python" ||
		word.Pattern() == symbolic.Placeholder && slices.Contains([]string{"PYTHON", "PYTHON_BIN", "PYTHON_EXEC"}, strings.Trim(word.String(), "${}"))
}

// CountInterpreterWords counts the interpreter at the start of argv and its options, excluding -m and -c.
func CountInterpreterWords(argv []symbolic.Value) int {
	count := 1
	for count < len(argv) && argv[count].Is("-u", "-B", "-O", "-OO", "-E", "-s", "-I", "-W", "-X") {
		if argv[count].Is("-W", "-X") {
			count++
		}
		count++
	}
	return min(count, len(argv))
}
