package importer

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/analysis/shell"
)

// buildExitTrap returns setup lines that run the statements after the launch in an EXIT trap, or nil if those only
// print.
func (s *classifier) buildExitTrap(script *script) []string {
	if !slices.ContainsFunc(script.after, func(st *statement) bool {
		return st.hasSideEffects || !st.isAssignmentOnly() && !st.callsOnly("echo printf date [ test exit wait set deactivate") &&
			strings.TrimSpace(st.getSourceText()) != "conda deactivate"
	}) {
		for _, statement := range script.after {
			if slices.ContainsFunc(statement.Calls, func(call string) bool { return call == "echo" || call == "printf" || call == "date" }) {
				s.omittedPrints = append(s.omittedPrints, statement.getSpan())
			}
		}
		return nil
	}
	if !script.isBatchScript || slices.ContainsFunc(script.before, func(st *statement) bool {
		return slices.Contains(st.Calls, "trap") && strings.Contains(st.getSourceText(), "EXIT")
	}) {
		s.reject(script.after[0].getSpan(), "commands follow the launch, and a job cannot run them", "")
	}
	lines := []string{"after_launch() {", "  set +e"}
	isInAndList := func(st *statement) bool { return st.isInAndList }
	runsOnlyOnSuccess := script.launch.errorMode.errexit && !script.after[0].isInAndList || !slices.ContainsFunc(script.after, func(st *statement) bool { return !isInAndList(st) })
	if !runsOnlyOnSuccess && slices.ContainsFunc(script.after, isInAndList) {
		s.reject(script.after[0].getSpan(), "only some of the commands after the launch depend on its exit status", "join all of them to the launch with &&, or none")
	}
	if runsOnlyOnSuccess {
		lines[1] = `  [ $? -eq 0 ] || return`
	} else if slices.Contains(script.after[0].Reads, "?") {
		lines[1] = `  status=$?; set +e; (exit $status)`
	}
	for _, statement := range script.after {
		if slices.ContainsFunc(statement.Reads, shell.IsArgumentParameter) {
			s.reject(statement.getSpan(), "a command after the launch reads the script's arguments", "assign them to variables before the launch")
		}
		statement.disposition = retained
		s.retainStatement(statement)
		lines = append(lines, "  "+s.formatStatement(statement))
	}
	s.warnf(script.after[0].getSpan(), "the commands after the launch are now a trap in slurm.setup, and only the launch determines the job's exit status")
	return append(lines, "}", "trap after_launch EXIT")
}
