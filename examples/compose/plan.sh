#!/usr/bin/env bash
# PostgreSQL's image runs this once, when it makes the database.
set -eo pipefail

straum plan /etc/straum/spec.sql | psql -v ON_ERROR_STOP=1 --dbname "$POSTGRES_DB"
