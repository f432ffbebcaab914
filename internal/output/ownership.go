package output

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/atomicfile"
	"trainc.dev/trainc/internal/compile/target"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// maxHeaderOffset bounds the bytes that are read to find a header.
const maxHeaderOffset = 8 << 10

// headerlessDigests are the SHA-256 digests of the chart files that the first release wrote without a header.
var headerlessDigests = []string{
	"b4d712104e7792b76498be9100fd86e963f1464ed53b860e836398e5da858b30", // Chart.yaml
	"393db330936595c379b56aa8db3de1deb97f970761025ecc21264f58153d3e0b", // templates/jobset.yaml
}

// readHeader returns the header of the regular file at path, and whether trainc wrote that file.
func readHeader(path string) (header target.Header, isGenerated bool) {
	file, _ := source.OpenPrefix(path, maxHeaderOffset)
	if file == nil {
		return header, false
	}
	header, offset := target.FindHeader(file.Text)
	return header, offset >= 0 || slices.Contains(headerlessDigests, fmt.Sprintf("%x", sha256.Sum256([]byte(file.Text))))
}

// checkReplaceable returns an error if a write would replace a job file or a profile, or, without force, any other file
// that trainc did not write.
func (l *Layout) checkReplaceable(force bool) error {
	if path := l.files[0].Path; filepath.Ext(path) == ".cue" {
		return fmt.Errorf("the output is not CUE, so it does not belong in %s; choose another -o", path)
	}
	var paths []string
	for _, file := range l.files {
		if !atomicfile.HasContent(file.Path) {
			continue
		}
		if index := slices.IndexFunc(l.build.JobFiles, func(name string) bool { return isSameFile(name, file.Path) }); index >= 0 {
			return fmt.Errorf("the output would replace the job file %s; choose another -o", l.build.JobFiles[index])
		}
		if _, isGenerated := readHeader(file.Path); !isGenerated && !force {
			paths = append(paths, file.Path)
		}
	}
	if len(paths) > 0 {
		return fmt.Errorf("the output would replace %s, which trainc did not write; choose another -o, or pass --force", diag.JoinWords(paths, "and"))
	}
	return nil
}

func isSameFile(path, otherPath string) bool {
	info, _ := os.Stat(path) // SameFile is false for nil
	otherInfo, _ := os.Stat(otherPath)
	return os.SameFile(info, otherInfo)
}

// ListStaleFiles returns the files in the output directory whose header names one of the job files, and that the build
// does not produce. A build of one selected job has none.
func (l *Layout) ListStaleFiles() []string {
	if !l.isDirectory || l.build.Flags.Job != "" {
		return nil
	}
	// On a case-insensitive file system, a file keeps its name when a job's name changes case.
	currentPaths := map[string]string{}
	for _, file := range l.files {
		currentPaths[strings.ToLower(file.Path)] = file.Path
	}
	maxDepth := 0
	if slices.ContainsFunc(l.build.Outputs, func(output target.Output) bool { return output.Directory != nil }) {
		maxDepth = 2 // NAME/templates
	}
	return slices.DeleteFunc(listOutputFiles(l.directory, maxDepth), func(path string) bool {
		if current, exists := currentPaths[strings.ToLower(path)]; exists && (current == path || isSameFile(current, path)) {
			return true
		}
		header, _ := readHeader(path)
		return !slices.ContainsFunc(l.build.JobFiles, func(name string) bool {
			return name != source.Stdin && l.headers.getHeader(name, filepath.Dir(path)).JobFile == header.JobFile
		})
	})
}

// listOutputFiles returns the regular files in directory that have an output's extension, and the files of the charts at
// most maxDepth levels below it.
func listOutputFiles(directory string, maxDepth int) []string {
	var paths []string
	entries, _ := os.ReadDir(directory) // the directory may not exist yet
	for _, entry := range entries {
		path := filepath.Join(directory, entry.Name())
		if entry.Type().IsRegular() && hasOutputExtension(path) {
			paths = append(paths, path)
		} else if entry.IsDir() && maxDepth > 0 && (entry.Name() == "templates" || atomicfile.HasContent(filepath.Join(path, "Chart.yaml"))) {
			paths = append(paths, listOutputFiles(path, maxDepth-1)...)
		}
	}
	return paths
}
