# PostgreSQL with the tables of examples/shop, and Straum at http://127.0.0.1:8080.
# See "Compose" in docs/install.md.
name: straum-shop

# The network is Compose's own, and this PostgreSQL has no certificate.
x-dsn: &dsn host=postgres dbname=shop user=straum password=${STRAUM_PASSWORD:?set it to letters and digits} sslmode=disable

services:
  postgres:
    build:
      # The binary is here so that plan.sh can pipe `straum plan` to psql.
      dockerfile_inline: |
        FROM ${STRAUM_IMAGE:?set it to an image of Straum} AS binary
        FROM docker.io/library/postgres:18
        COPY --from=binary /straum /usr/local/bin/straum
    command: [postgres, -c, wal_level=logical]
    environment:
      POSTGRES_DB: shop
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a password for the superuser}
      STRAUM_DSN: *dsn
    volumes:
      - data:/var/lib/postgresql
      - ../shop/schema.sql:/docker-entrypoint-initdb.d/1-schema.sql:ro
      - ./plan.sh:/docker-entrypoint-initdb.d/2-plan.sh:ro
      - ../shop/spec.sql:/etc/straum/spec.sql:ro
    healthcheck:
      # Over TCP, which opens only after those two scripts have run.
      test: [CMD, pg_isready, --host=127.0.0.1]
      interval: 2s
      start_period: 1m

  straum:
    image: ${STRAUM_IMAGE}
    command: [run, /etc/straum/spec.sql, "--listen=:8080"]
    environment:
      STRAUM_DSN: *dsn
    volumes:
      - ../shop/spec.sql:/etc/straum/spec.sql:ro
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      postgres:
        condition: service_healthy
    healthcheck:
      test: [CMD, /straum, views] # It fails until the tables are loaded.
      interval: 5s
      start_period: 1m
    restart: unless-stopped
    stop_grace_period: 40s
    mem_limit: 1g
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
