# The console on Postgres. docs/deployment.md says what to put in deploy/.env.
name: sandbox-audit

services:
  console:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    # Any other setting of the console can go in the same file.
    env_file: .env
    environment:
      # The password stays out of the URL, where it would need escaping.
      DATABASE_URL: postgres://sandbox_audit@postgres:5432/sandbox_audit
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
      SANDBOX_AUDIT_SESSION_SECRET: ${SANDBOX_AUDIT_SESSION_SECRET:?Set it in deploy/.env}
      SANDBOX_AUDIT_PUBLIC_URL: ${SANDBOX_AUDIT_PUBLIC_URL:-http://127.0.0.1:3000}
    ports:
      - ${PUBLISH_AT:-127.0.0.1:3000}:3000
    networks: [default, database]
    volumes:
      - console:/var/lib/sandbox-audit
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    image: docker.io/library/postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: sandbox_audit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    networks: [database]
    volumes:
      - postgres:/var/lib/postgresql/data
    # Parallel queries outgrow the default of 64 MB.
    shm_size: 256m
    healthcheck:
      # Over TCP, because the server that sets the database up listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sandbox_audit]
      interval: 5s
      retries: 12

networks:
  database:
    internal: true

volumes:
  console:
  postgres:
