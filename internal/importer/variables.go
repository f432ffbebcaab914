package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target/start"
	"trainc.dev/trainc/internal/container"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// classifyAssignment returns the disposition of statement, a plain assignment, and records the fields that replace it.
func (s *classifier) classifyAssignment(script *script, statement *statement) disposition {
	var fields []variableField
	for _, name := range slices.Compact(slices.Sorted(slices.Values(statement.getAssignedNames()))) {
		v := s.getVariable(name)
		switch isCredential := s.isCredential(name); {
		case s.isReplaced(name, script):
		case isCredential && v.isExported && v.assignmentCount == 1:
			fields = append(fields, variableField{Name: name, Pos: statement.getSpan()})
		case statement.hasSideEffects || s.exportsAll || isShellVariable(name):
			return retained
		case s.isDerived(name) || !v.isExported && !isLoginVariable(name):
			// Either the launcher overwrites the variable, or the launch does not inherit it.
			if s.requiredVariables[name] || !s.isDerived(name) && s.isVisibleToUnknownCode(statement, name) || v.isExported && name != "NODE_RANK" && slices.Contains(job.RunTimeVariables, name) {
				return retained
			}
		default:
			field, ok := s.convertExport(script, statement, name)
			if !ok {
				return retained
			}
			fields = append(fields, field)
		}
	}
	slices.SortFunc(fields, func(a, b variableField) int {
		return slices.Index(statement.assigned, b.Name) - slices.Index(statement.assigned, a.Name)
	})
	s.fields = append(s.fields, fields...)
	return converted
}

// isVisibleToUnknownCode reports whether later unknown code may read the unexported variable name, or earlier such code may
// have exported it.
func (s *classifier) isVisibleToUnknownCode(statement *statement, name string) bool {
	return s.precedesUnknownCode || statement.followsUnknownCode && !s.containsLaunchArguments(workload.Variable{Name: name, Value: s.getVariable(name).value})
}

// convertExport returns the field for the exported variable name, which statement assigns. ok is false if a retained
// statement could observe that the field is set at another time.
func (s *classifier) convertExport(script *script, statement *statement, name string) (field variableField, ok bool) {
	v := s.getVariable(name)
	if v.assignmentCount != 1 || !v.isExact || v.needsStatement || statement.followsRead || !slices.Contains(statement.assigned, name) {
		return field, false
	}
	s.assignedName = name
	w, isStatic := s.translateStaticValue(v.value)
	s.assignedName = ""
	field = variableField{Variable: workload.Variable{Name: name, Value: v.value, Pos: statement.getSpan()}, word: w}
	switch {
	case !isStatic || statement.followsUnknownCode && slices.ContainsFunc(w.Variables(), func(p word.Piece) bool { return !isLoginVariable(p.Variable) }):
		return field, false
	case !script.isBatchScript:
		return field, !statement.followsOpaque
	case s.precedesOpaque || s.isSpawnerVariable(name) || s.readsHostValue(w):
		field.isOnHost = true
		return field, !statement.followsOpaque
	}
	return field, !s.requiredVariables[name] || s.hostInputs[name] && !statement.followsOpaque
}

// readsHostValue reports whether w expands a search path, which has another value inside the job's container.
func (c *converter) readsHostValue(w word.Word) bool {
	return c.step.Context.Container != nil && slices.ContainsFunc(w.Variables(), func(p word.Piece) bool { return strings.HasSuffix(p.Variable, "PATH") })
}

// setVariables sets env and slurm.env to fields.
func (c *converter) setVariables(fields []variableField) {
	var nodeEnv, hostEnv []*job.Field
	for _, field := range fields {
		value := c.convertVariable(field.Variable, field.word)
		switch {
		case value == nil:
		case field.isOnHost:
			hostEnv = append(hostEnv, value)
		default:
			nodeEnv = append(nodeEnv, value)
		}
	}
	c.mergeFields(nodeEnv, "env")
	c.mergeFields(hostEnv, "slurm", "env")
}

// isLoginVariable reports whether a login or Slurm exports the variable name, so that an assignment needs no export.
func isLoginVariable(name string) bool {
	return slices.Contains([]string{"HOME", "USER", "PWD", "LANG", "TMPDIR", "PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES"}, name) || strings.HasPrefix(name, "SLURM")
}

// isSpawnerVariable reports whether srun, mpirun or a container runtime may read the variable name before a node's
// script exports env.
func (c *converter) isSpawnerVariable(name string) bool {
	prefix, _, _ := strings.Cut(name, "_")
	startsOnHost := c.launcher == launcher.MPIRun || c.job.Get("image") != nil && c.step.Context.Container.Runtime != container.Pyxis.Name
	return startsOnHost && (strings.HasSuffix(name, "PATH") || prefix == "OMPI") || plan.IsSlurmHostVariable(name)
}

// isDerived reports whether trainc or the launcher sets the variable name, so that the job must not.
func (c *converter) isDerived(name string) bool {
	return (&plan.Role{Launcher: cmp.Or(c.launcher, launcher.None)}).IsDerivedVariable(name)
}

// isReplaced reports whether the assignments to the variable name in script are redundant, since trainc sets it.
func (c *converter) isReplaced(name string, script *script) bool {
	if script.isBatchScript {
		return c.isProvided(name) && name != "NODE_RANK" || c.hasRuntimeValue(name)
	}
	return c.isProvided(name)
}

// isProvided reports whether trainc sets the variable name with the same meaning as the input does.
func (c *converter) isProvided(name string) bool {
	value := c.getLastAssignment(name)
	count, isCount := value.Int()
	switch name {
	case "MASTER_ADDR": // unless the script computes it to select a network
		return !value.Has(symbolic.Unknown) || c.launcher == nil
	case "MASTER_PORT", "NODE_RANK":
		return true
	case "NNODES", "GPUS_PER_NODE":
		return !isCount || c.substituteSize(name, newNumber(count)).Kind == job.String
	}
	return false
}

// hasRuntimeValue reports whether the only assignment to name gives it the value that trainc gives it under Slurm.
func (c *converter) hasRuntimeValue(name string) bool {
	expected := map[string]string{"JOB_NAME": c.getText("name"), "JOB_ID": "$JOB_ID", "RESTART_COUNT": "${SLURM_RESTART_COUNT:-0}"}[name]
	if name == "RUN_ID" {
		return c.countAssignments(name) == 1 && strings.Contains(c.file.Text, start.DefaultRunIDExport)
	}
	if expected == "" || c.countAssignments(name) != 1 {
		return false
	}
	value, ok := c.translateStaticValue(c.getLastAssignment(name))
	return ok && formatWord(value, word.Quote) == expected
}

// reportRequiredInputs warns about the variables that the job's fields expand and that the input does not set. The
// input expands an unset one to the empty string.
func (c *converter) reportRequiredInputs() {
	if len(c.scripts) == 0 || c.scripts[0].launch.errorMode.nounset {
		return
	}
	inputs := map[string]bool{}
	c.job.Walk(func(_ job.Path, field *job.Field) bool {
		if field.Name == "expand" && field.Kind == job.String {
			for _, piece := range word.Parse(field.Text).Variables() {
				name := piece.Variable
				isSet := piece.HasDefault || c.isAssigned(name) || c.isHoisted(name) || c.isDerived(name) || c.findPodVariable(name) != nil || c.job.Get("secrets", name) != nil
				if !isSet && !slices.Contains([]string{"HOME", "USER", "PWD", "PATH"}, name) {
					inputs[name] = true
				}
			}
		}
		return true
	})
	if names := slices.Sorted(maps.Keys(inputs)); len(names) > 0 {
		c.warnings.Add(diag.UnsetVariable.Warnf(c.scripts[0].launch.getSpan(), "the job now stops if %s is unset", diag.JoinWords(names, "or")).
			WithSuggestion("to allow that, write ${%s:-} in the job", names[0]))
	}
}

// isLauncherCount reports whether the variable name gives the launcher a count, which import derives from the job instead.
func (c *converter) isLauncherCount(name string) bool {
	return !c.isVerbatim && c.step.Launch != nil && slices.ContainsFunc(c.step.Launch.Settings, func(setting workload.Setting) bool {
		return launcher.IsDerived(setting.Role) && len(setting.Value) == 1 && setting.Value[0].Default == name
	})
}

// checkShadowedInputs rejects a batch script that reads, from its caller, a variable that trainc would set instead.
func (c *converter) checkShadowedInputs() {
	if c.group.Pod != nil || len(c.scripts) == 0 {
		return
	}
	for _, name := range []string{"JOB_NAME", "JOB_ID", "RUN_ID", "RESTART_COUNT", "NNODES", "GPUS_PER_NODE"} {
		if c.isProvided(name) || c.isLauncherCount(name) {
			continue
		}
		isAssigned := name == "RUN_ID" && c.getVariable(name).isExported // build keeps a job's own RUN_ID
		for _, s := range c.scripts[0].getStatements() {
			if slices.Contains(s.Reads, name) && !isAssigned && !s.isDeferred && !s.followsUnknownCode && !c.hasRuntimeValue(name) &&
				(c.variableDefaults[name] != nil || !slices.Contains(s.assigned, name)) {
				c.reject(s.getSpan(), "the script reads $"+name+" from its caller, but in a job trainc sets that variable", "rename the variable")
			}
			isAssigned = isAssigned || slices.Contains(s.assigned, name)
		}
	}
}
