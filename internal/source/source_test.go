package source

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestNewFileDecodesContent(t *testing.T) {
	for _, test := range []struct {
		name, content, text string
		encoding            Encoding
		lineEnding          LineEnding
		firstConvertedLine  int
	}{
		{"empty", "", "", UTF8, LF, 0},
		{"invalid UTF-8", "caf\xe9\n", "caf\xe9\n", UTF8, LF, 0},
		{"byte order mark", "\ufeffa\n", "a\n", UTF8WithBOM, LF, 0},
		{"UTF-16LE", "\xff\xfea\x00\r\x00\n\x00", "a\n", UTF16, CRLF, 1},
		{"UTF-16BE", "\xfe\xff\x00a\x00\n", "a\n", UTF16, LF, 0},
		{"CRLF from line 2", "a\nb\r\nc\r\n", "a\nb\nc\n", UTF8, CRLF, 2},
		{"CR", "a\rb\r", "a\nb\n", UTF8, CR, 1},
		{"CR inside a line", "a\rb\n", "a\rb\n", UTF8, LF, 0},
	} {
		f := NewFile(test.name, test.content)
		if f.Text != test.text || f.Encoding != test.encoding || f.LineEnding != test.lineEnding || f.FirstConvertedLine != test.firstConvertedLine {
			t.Errorf("got %+v, expected %+v", f, test)
		}
	}
}

func TestSpanResolvesLineAndColumn(t *testing.T) {
	file := NewFile("job", "\ufeffab\r\n\r\né c\r\n")
	for _, test := range []struct {
		span     Span
		expected string
	}{
		{Span{}, ""},
		{file.LocateFile(), "job"},
		{file.LocateStart(), "job:1:1"},
		{file.NewSpan(2, 3), "job:1:3"},
		{file.NewSpan(3, 3), "job:2:1"},
		{file.NewSpan(7, 8), "job:3:4"},
		{file.NewSpan(9, 9), "job:3:6"},
		{file.LocateColumn(3, 4), "job:3:4"},
		{file.LocateColumn(1, 99), "job:1:3"},
		{file.LocateColumn(99, 1), "job:3:1"},
		{NewFile("empty", "").LocateColumn(2, 2), "empty:1:1"},
	} {
		if actual := test.span.String(); actual != test.expected {
			t.Errorf("span at offset %d is %q, expected %q", test.span.Start, actual, test.expected)
		}
	}
}

func TestCompareOrdersByFileAndOffset(t *testing.T) {
	a, b := NewFile("a", "12"), NewFile("b", "12")
	expected := []Span{{}, a.LocateFile(), a.LocateStart(), a.NewSpan(1, 2), b.LocateStart()}
	actual := slices.Clone(expected)
	slices.Reverse(actual)
	if slices.SortFunc(actual, Span.Compare); !slices.Equal(actual, expected) {
		t.Errorf("order is %v, expected %v", actual, expected)
	}
}

func TestReadEnforcesMaxSize(t *testing.T) {
	for content, expected := range map[string]error{"1234": nil, "12345678": ErrTooLarge} {
		file, err := Read("job", strings.NewReader(content), 4)
		if !errors.Is(err, expected) || err == nil && file.Text != content {
			t.Errorf("%q: got error %v, expected %v", content, err, expected)
		}
	}
}

func TestOpenReferencedIsConfinedAndCached(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.MkdirAll("jobs/configs", 0o777); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"outside.yaml": "", "jobs/configs/zero.yaml": "\ufeffstage: 3\r\n",
		"jobs/large.yaml": strings.Repeat("#", MaxHandWrittenSize+1),
	} {
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	_ = os.Symlink("../outside.yaml", "jobs/link.yaml") // without symbolic links, the path is rejected as absent
	var set FileSet
	first, second := set.Attach(NewFile("jobs/a.sh", "")), set.Attach(NewFile("jobs/b.sh", ""))
	absolutePath, err := filepath.Abs("outside.yaml")
	if err != nil {
		t.Fatal(err)
	}

	config, err := first.OpenReferenced("configs/zero.yaml")
	if err != nil || config.Text != "stage: 3\n" {
		t.Fatalf("got %+v and error %v, expected the decoded config", config, err)
	}
	if cached, _ := second.OpenReferenced("configs/zero.yaml"); cached != config {
		t.Error("a second reference opened the config again")
	}
	for _, path := range []string{"../outside.yaml", absolutePath, "link.yaml", "configs", "large.yaml", "absent.yaml"} {
		if _, err := first.OpenReferenced(path); err == nil {
			t.Errorf("opened %s, expected an error", path)
		}
	}
}
