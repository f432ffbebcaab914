package diag

// Rule identifies a check. Users type these names, so they never change.
type Rule string

// Each rule has a page in docs/rules.
const (
	BatchSizeMismatch   Rule = "batch-size-mismatch"
	BrokenRendezvous    Rule = "broken-rendezvous"
	BrokenScript        Rule = "broken-script"
	DuplicateRank       Rule = "duplicate-rank"
	ExceedsHardware     Rule = "exceeds-hardware"
	ExposedSecret       Rule = "exposed-secret"
	GPUCountMismatch    Rule = "gpu-count-mismatch"
	IdleGPUs            Rule = "idle-gpus"
	IgnoredDirective    Rule = "ignored-directive"
	InvalidDirective    Rule = "invalid-directive"
	InvalidField        Rule = "invalid-field"
	InvalidName         Rule = "invalid-name"
	MaskedFailure       Rule = "masked-failure"
	MissingIPCLock      Rule = "missing-ipc-lock"
	MissingShm          Rule = "missing-shm"
	NeverCompletes      Rule = "never-completes"
	NodeCountMismatch   Rule = "node-count-mismatch"
	ParallelismMismatch Rule = "parallelism-mismatch"
	PlaintextSecret     Rule = "plaintext-secret"
	PolicyViolation     Rule = "policy-violation"
	TaskCountMismatch   Rule = "task-count-mismatch"
	UnknownArgument     Rule = "unknown-argument"
	UnsetVariable       Rule = "unset-variable"
	UnsupportedField    Rule = "unsupported-field"
	UnusedFabric        Rule = "unused-fabric"
)
