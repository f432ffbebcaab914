package start

import (
	"fmt"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// renderProgram returns the lines that run the program and exit with its status.
func renderProgram(role *plan.Role, node Node) []string {
	var lines []string
	processCount, isPerProcess := role.ProcessesPerNode, role.Launcher.LaunchMode != workload.PerNode
	if isPerProcess {
		lines = append(lines, fmt.Sprintf("export WORLD_SIZE=%d LOCAL_WORLD_SIZE=%d", role.GetRankCount(), processCount))
		if node.Rank == "" && processCount == 1 {
			node.Rank, node.LocalRank = "$NODE_RANK", "0"
		}
	}
	if node.Rank != "" {
		lines = append(lines, fmt.Sprintf("export RANK=%s LOCAL_RANK=%s", node.Rank, node.LocalRank))
	}
	needsRankLoop := isPerProcess && node.Rank == ""
	// exec would discard the EXIT trap of setup, and a launcher's trap would replace it.
	if !needsRankLoop && role.Resume == nil && !plan.SetsTrap(role.Setup, "EXIT") {
		return append(lines, renderLaunch(role, "")...)
	}

	if len(role.Setup) > 0 {
		lines = append(lines, "disown -a # so that wait ignores the background jobs of setup")
	}
	if role.Resume == nil || needsRankLoop && node.Termination.Signal != "TERM" {
		lines = append(lines, `trap 'kill $(jobs -p) 2>/dev/null || true; wait; exit 143' TERM`)
	}
	if role.Resume != nil {
		lines = append(lines, renderTerminationTrap(role, node.Termination)...)
	}
	if role.Command.KeepsShell {
		return slices.Concat(lines, []string{"("}, renderLaunch(role, ""), []string{") &", "wait $!"})
	}
	if !needsRankLoop {
		return slices.Concat(lines, runInBackground(renderLaunch(role, "")), []string{"wait $!"})
	}
	return slices.Concat(lines, []string{
		"ranks=()",
		fmt.Sprintf("for ((i = 0; i < %d; i++)); do", processCount),
		fmt.Sprintf("  export RANK=$((NODE_RANK * %d + i)) LOCAL_RANK=$i", processCount),
	}, runInBackground(renderLaunch(role, "  ")), []string{
		"  ranks+=($!)",
		"done",
		"# The script exits when the first rank fails, which terminates the other ranks.",
	}, RenderWaitAll("", "ranks", "exit"))
}

// RenderWaitAll returns lines that wait for the process ids in array, and run onFailure when the first one fails. They
// poll, because bash's wait -n ignores processes that exited before the call.
func RenderWaitAll(indent, array, onFailure string) []string {
	return []string{
		fmt.Sprintf("%swhile ((${#%s[@]})); do", indent, array),
		indent + "  sleep 0.5",
		fmt.Sprintf(`%s  for i in "${!%s[@]}"; do`, indent, array),
		fmt.Sprintf(`%s    kill -0 "${%s[i]}" 2>/dev/null || { wait "${%[2]s[i]}" || %s; unset '%[2]s[i]'; }`, indent, array, onFailure),
		indent + "  done",
		indent + "done",
	}
}

func runInBackground(lines []string) []string {
	lines[len(lines)-1] += " &"
	return lines
}

// renderLaunch returns the lines that start the launcher, with exec unless the command needs the shell afterwards.
func renderLaunch(role *plan.Role, indent string) []string {
	command := role.Command
	var lines []string
	for _, line := range command.Prelude {
		lines = append(lines, indent+line)
	}
	prefix := slices.Concat(role.Launch.Wrapper, listWorkerMarker(role), command.Launcher)
	if !command.KeepsShell {
		prefix = append(word.Literals("exec"), prefix...)
	}
	if command.Substitutes {
		// The launcher does not substitute in the name of an executable, only in its arguments.
		if role.Launch.Kind == workload.Executable {
			prefix, command.Program = append(prefix, command.Program[0]), command.Program[1:]
		}
		if slices.ContainsFunc(command.Program, mayContainDollar) {
			return append(lines,
				indent+`# The launcher unescapes $$ to $.`,
				FormatCommand(indent, append(word.Literals("set", "--"), command.Program...)),
				FormatCommand(indent, prefix)+` "${@//\$/\$\$}"`,
			)
		}
		command.Program = escapeDollars(command.Program)
	}
	return append(lines, FormatCommand(indent, append(prefix, command.Program...)))
}

// mayContainDollar reports whether a variable in w can expand to text with a dollar sign.
func mayContainDollar(w word.Word) bool {
	return slices.ContainsFunc(w.Variables(), func(piece word.Piece) bool { return !piece.AlwaysSet || piece.HasDefault })
}

func escapeDollars(words []word.Word) []word.Word {
	escaped := make([]word.Word, len(words))
	for i, w := range words {
		escaped[i] = slices.Clone(w)
		for k := range w {
			escaped[i][k].Text = strings.ReplaceAll(w[k].Text, "$", "$$")
		}
	}
	return escaped
}
