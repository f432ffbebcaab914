# A change to a profile or a dependency can break any job, so vet checks the whole repository.
- id: trainc-vet
  name: trainc vet
  description: Find defects and secrets in training jobs. Builds trainc from source.
  entry: trainc vet
  language: golang
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: 3.0.0

- id: trainc-vet-system
  name: trainc vet
  description: Find defects and secrets in training jobs, with the trainc on the PATH.
  entry: trainc vet
  language: system
  pass_filenames: false
  always_run: true

# Any file can make the output stale: the job, its imports, or the output itself.
- id: trainc-check
  name: trainc build --check
  description: Fail when built files are stale. Give the job files and -o PATH as args.
  entry: trainc build --check
  language: golang
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: 3.0.0
