package plan

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/container"
	"trainc.dev/trainc/internal/framework"
	"trainc.dev/trainc/internal/launcher"
)

// Role is a group of identical nodes of a job, with the program that they run.
type Role struct {
	*Plan
	Name string
	// Ref is the section of the job that specifies the role's size, run, image, env and resources.
	Ref job.FieldRef

	NodeCount        int // at the start, if the role is elastic
	GPUsPerNode      int
	ProcessesPerNode int
	Elastic          *job.Elastic // nil if NodeCount is fixed
	Image            string

	// Run and RequestedResources are as the job specifies them, without defaults.
	Run                job.Run
	RequestedResources job.Resources

	Launcher *launcher.Launcher
	// Launch has no Program for run.shell, and only the arguments for an entrypoint.
	Launch launcher.Request
	// Command is the launcher's command line for Launch.
	Command launcher.Command
	// UsesEntrypoint is set if the role runs the image's entrypoint.
	UsesEntrypoint bool

	Fabric    *job.Fabric // nil unless the nodes communicate over a fabric
	Resources job.Resources
	Env       []Variable
	Setup     []string // for each node
	Files     []File

	framework        *framework.Framework // nil unless run.command starts its own ranks
	programRef       job.FieldRef         // run.script, run.module, run.command or run.shell
	hardwareSections []hardwareSection
}

// newTrainerRole returns the unresolved role that the top-level fields of the job specify.
func (p *Plan) newTrainerRole() *Role {
	j := p.Job
	return &Role{
		Plan: p, Name: "workers", Ref: p.At(),
		NodeCount: j.Nodes, GPUsPerNode: j.GPUsPerNode, ProcessesPerNode: j.Run.ProcessesPerNode, Elastic: j.Elastic,
		Image: j.Image, Run: j.Run, RequestedResources: j.Resources,
	}
}

func (r *Role) resolveRole() {
	r.checkSize()
	r.resolveRun()
	r.resolveHardware()
	r.resolveSetup()
	r.resolveResources()
	r.resolveCommand()
	r.checkProgramSizes()
	r.resolveEnv()
	r.resolveFiles()
	r.checkFabricUse()
	r.checkVariableUse()
	r.checkIgnoredSections()
}

// GetGPUCount returns the number of GPUs on all nodes of the role.
func (r *Role) GetGPUCount() int { return r.NodeCount * r.GPUsPerNode }

// GetRankCount returns the number of processes on all nodes of the role.
func (r *Role) GetRankCount() int { return r.NodeCount * r.ProcessesPerNode }

// GetMaxNodeCount returns the maximum of the elastic range, or else NodeCount.
func (r *Role) GetMaxNodeCount() int {
	if r.Elastic != nil {
		return r.Elastic.MaxNodes
	}
	return r.NodeCount
}

// GetContainerRuntime returns the container runtime that runs Image on Slurm.
func (r *Role) GetContainerRuntime() string {
	switch {
	case r.Image == "":
		return "none"
	case path.Ext(r.Image) == ".sif":
		return cmp.Or(r.Job.Slurm.Container, container.Apptainer.Name)
	}
	return cmp.Or(r.Job.Slurm.Container, container.Pyxis.Name)
}

// IsImageFile reports whether Image is a file path, as opposed to a registry reference.
func (r *Role) IsImageFile() bool {
	image := r.Image
	return strings.IndexAny(image, "./~") == 0 || slices.Contains([]string{".sqsh", ".squashfs", ".sif"}, path.Ext(image))
}

// HasLauncher reports whether a launcher starts the role's program.
func (r *Role) HasLauncher() bool { return r.Launcher != launcher.None }
