package plan

import (
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
)

// Mount is a volume at a path, with a reference to a named volume resolved.
type Mount struct {
	Path string
	job.Volume
	// KindRef is the field that specifies the kind of volume, such as mounts."/data".pvc.
	KindRef job.FieldRef
	Ref     job.FieldRef
}

var volumeKinds = []string{"pvc", "host", "nfs", "gcs", "configMap", "secret", "scratch"}

func (p *Plan) resolveMounts() {
	for _, entry := range p.Job.Mounts {
		mount := Mount{Path: path.Clean(entry.Key), Volume: entry.Value, Ref: p.At("mounts", entry.Key)}
		volumeRef := mount.Ref
		if !p.checkExactlyOne(mount.Ref, append(slices.Clone(volumeKinds), "volume")...) {
			continue
		}
		if name := entry.Value.Volume; name != "" {
			if volumeRef = p.At("volumes", name); !p.lookUpVolume(&mount, name) || !p.checkExactlyOne(volumeRef, volumeKinds...) {
				continue
			}
		}
		mount.KindRef = volumeRef.At(volumeKinds[slices.IndexFunc(volumeKinds, func(kind string) bool { return volumeRef.At(kind).IsSpecified() })])
		mount.GCS = strings.TrimSuffix(strings.TrimPrefix(mount.GCS, "gs://"), "/")
		if other := p.FindMount(mount.Path); other != nil && other.Path == mount.Path {
			p.diagnostics.Add(mount.Ref.Errorf(diag.InvalidField, "%s is mounted twice", mount.Path))
		}
		p.Mounts = append(p.Mounts, mount)
	}
	for _, download := range p.Job.Downloads {
		p.checkWritable(p.At("downloads", download.Key), download.Key)
	}
}

func (p *Plan) lookUpVolume(mount *Mount, name string) bool {
	volume, ok := p.Job.Volumes.Get(name)
	if !ok {
		var names []string
		for _, entry := range p.Job.Volumes {
			names = append(names, entry.Key)
		}
		suggestion := "use a profile that has volumes, or specify the volume, as in host: \"/data\""
		if len(names) > 0 {
			suggestion = diag.SuggestChoice(name, names)
		}
		p.diagnostics.Add(mount.Ref.At("volume").Errorf(diag.InvalidField, "the profile has no volume named %q", name).WithSuggestion("%s", suggestion))
		return false
	}
	volume.SubPath, volume.ReadOnly = path.Join(volume.SubPath, mount.SubPath), volume.ReadOnly || mount.ReadOnly
	mount.Volume = volume
	return true
}

// IsWritable reports whether the job can write to the mount.
func (m Mount) IsWritable() bool { return !m.ReadOnly && m.ConfigMap == "" && m.Secret == "" }

// checkWritable reports an error at ref if file is in a read-only mount.
func (p *Plan) checkWritable(ref job.FieldRef, file string) {
	if m := p.FindMount(file); m != nil && !m.IsWritable() {
		p.diagnostics.Add(ref.Errorf(diag.InvalidField, "%s is in the read-only mount %s", path.Clean(file), m.Path).WithSuggestion("use a writable path, such as one under /tmp"))
	}
}

// FindMount returns the innermost mount that contains file, or nil.
func (p *Plan) FindMount(file string) *Mount {
	var innermost *Mount
	for i, mount := range p.Mounts {
		if strings.HasPrefix(path.Clean(file)+"/", mount.Path+"/") && (innermost == nil || len(mount.Path) > len(innermost.Path)) {
			innermost = &p.Mounts[i]
		}
	}
	return innermost
}
