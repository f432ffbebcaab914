package shell

import (
	"strings"
	"sync"
)

var utilityCommands = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for name := range strings.FieldsSeq(`[ alias apk apt apt-get awk aws basename bc cat cd chmod chown clear cmake command conda
		cp curl cut date dcgmi df diff dirname dnf du echo env exit export false fi_info find free gcloud getent git grep gsutil
		gunzip gzip hash head hf hostname huggingface-cli ibstat ibstatus ibv_devinfo id ifconfig ip jq kill ldconfig less ln
		ls lscpu make mamba micromamba mkdir mktemp ml module mount mv nc nproc nslookup nvcc nvidia-smi ping pip pip3 pkill popd
		printenv printf ps pushd pwd readlink realpath rm rmdir rocm-smi rsync sed seq service set shopt
		shuf sleep sort source spack ss stat sync tail tar tee test touch tr tree true type ulimit umask uname uniq
		unset unzip uv wait wandb wc wget which whoami xargs yum zip`) {
		names[name] = true
	}
	return names
})

// IsGeneralUtility reports whether program is a setup or cleanup command that belongs to no scheduler.
func IsGeneralUtility(program string) bool { return utilityCommands()[program] }

// IsUtilityCommand reports whether program is a setup or cleanup command, which starts no training process.
func (e *Evaluator) IsUtilityCommand(program string) bool {
	return IsGeneralUtility(program) || e.host.ClassifyCommand(program) == SchedulerUtility
}
