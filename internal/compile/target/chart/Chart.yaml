apiVersion: v2
name: trainc-job
description: One training job as a JobSet. trainc writes the values.
type: application
version: 1.0.0
