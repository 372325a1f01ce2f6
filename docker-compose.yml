# Put POSTGRES_PASSWORD and MINRANK_SECRET_KEY in .env, then: docker compose up --build
x-minrank: &minrank
  build:
    context: .
    args:
      MINRANK_PACKAGES: ${MINRANK_PACKAGES:-}
  init: true
  cap_drop: [ALL]
  environment:
    DATABASE_URL: postgres://minrank:${POSTGRES_PASSWORD:?set it in .env, to letters and digits}@postgres/minrank
    REDIS_URL: redis://redis
    MINRANK_SECRET_KEY: ${MINRANK_SECRET_KEY:?set it in .env, to 50 or more random characters}
    MINRANK_DATA: /data
    MINRANK_LOG_FORMAT: ${MINRANK_LOG_FORMAT:-json}
  # Every other setting, such as MINRANK_URL or MINRANK_S3_BUCKET, goes in there too.
  env_file:
    - path: .env
      required: false
  volumes:
    - data:/data

x-service: &service
  restart: unless-stopped
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  migrate:
    <<: *minrank
    command: [minrank, manage, migrate, --no-input]
    security_opt:
      - no-new-privileges:true
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: [*minrank, *service]
    command: [minrank, web, --host, 0.0.0.0, --port, "8000"]
    security_opt:
      - no-new-privileges:true
    ports:
      # Loopback by default: behind a proxy, whoever can reach this port can claim any address.
      - ${MINRANK_PUBLISH:-127.0.0.1:8000}:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import http.client as h; c = h.HTTPConnection("127.0.0.1:8000"); c.request("GET", "/healthz"); assert c.getresponse().status == 200
      interval: 10s
      timeout: 10s
      start_period: 30s

  worker:
    <<: [*minrank, *service]
    command: [minrank, worker, --workers, "${MINRANK_WORKERS:-2}", --heartbeat, /tmp/heartbeat]
    # bubblewrap makes a user namespace and mounts /proc in it, which Docker's defaults forbid.
    # It needs no capability.
    security_opt:
      - no-new-privileges:true
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
    healthcheck:
      test: find /tmp/heartbeat -mmin -1 | grep -q .
      interval: 10s
      start_period: 30s

  postgres:
    image: postgres:17
    restart: unless-stopped
    # The keepalives release the locks of a machine that has vanished.
    command: [postgres, -c, max_connections=300, -c, tcp_keepalives_idle=20, -c, tcp_keepalives_interval=5, -c, tcp_keepalives_count=3]
    environment:
      POSTGRES_USER: minrank
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, to letters and digits}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, minrank]
      interval: 2s
      retries: 30
    volumes:
      - postgres:/var/lib/postgresql/data

  redis:
    image: redis:7
    restart: unless-stopped
    # Jobs live in the database and messages only wake workers, so nothing here needs keeping.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

volumes:
  data:
  postgres:
