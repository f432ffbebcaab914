package launcher

import "trainc.dev/trainc/internal/workload"

// Direct starts the program once per process, with the variables that torch.distributed reads.
var Direct = &Launcher{Name: "direct", LaunchMode: workload.PerProcess, Render: renderProgram}

// None starts the program once per node.
var None = &Launcher{Name: "none", LaunchMode: workload.PerNode, Render: renderProgram}
