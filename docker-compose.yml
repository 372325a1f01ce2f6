# Put POSTGRES_PASSWORD in .env, then: docker compose up --build
x-minrank: &minrank
  build: .
  environment:
    DATABASE_URL: postgres://minrank:${POSTGRES_PASSWORD:?set it to letters and digits}@postgres/minrank
    REDIS_URL: redis://redis
  volumes:
    - data:/data

x-after-migration: &after-migration
  restart: unless-stopped
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_started

services:
  migrate:
    <<: *minrank
    command: minrank manage migrate
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: [*minrank, *after-migration]
    command: minrank web --host 0.0.0.0 --port 8000
    ports:
      - "8000:8000"

  worker:
    <<: [*minrank, *after-migration]
    command: minrank worker
    init: true
    # bubblewrap makes a user namespace and mounts /proc in it, which Docker's defaults forbid.
    security_opt:
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: minrank
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to letters and digits}
    healthcheck:
      test: pg_isready --host localhost --username minrank
      interval: 2s
      retries: 30
    volumes:
      - postgres:/var/lib/postgresql/data

  redis:
    image: redis:7
    restart: unless-stopped
    # Messages are only doorbells, so nothing here needs keeping.
    command: redis-server --save ""

volumes:
  data:
  postgres:
