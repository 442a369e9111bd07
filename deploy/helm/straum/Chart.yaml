apiVersion: v2
name: straum
description: Keeps the aggregates of PostgreSQL views in memory, follows the WAL, and answers SQL over them.
type: application
# The release workflow refuses a tag that differs from these two.
version: 0.1.0
appVersion: 0.1.0
# The image has no shell, so its preStop hook is the sleep action of 1.30.
kubeVersion: ">=1.30.0-0"
