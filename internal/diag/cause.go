package diag

// Cause identifies the condition that triggered a diagnostic, so that callers never branch on its message.
// Only conditions that a caller distinguishes have a value.
type Cause int

// The causes.
const (
	NoCause         Cause = iota
	MissingRunID          // a job reads a variable that only --run-id provides
	RegistryFailure       // a module registry is down or denies access, so the file was not checked
	MissingShebang        // a batch script does not start with #!
	FoldedScalar          // a folded YAML scalar joins two commands
	UnknownOption         // sbatch or srun has no option with this name
	UnknownField          // a Kubernetes type has no field with this name
	UnquotedString        // a YAML number or boolean where Kubernetes requires a string
	ScriptEncoding        // a script has a byte order mark, is in UTF-16, or has line endings other than LF
)
