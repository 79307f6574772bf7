import { beforeAll, expect, test } from "vitest";
import { ADMIN_TOKEN, apiAt, asRoot, asRootSlowly, makeGuestSandbox, quote, startDocker } from "../guest";

const CONSOLE_URL = "http://127.0.0.1:3000";
const PATIENCE = { timeout: 600_000, interval: 10_000 };
const HOURS = 3 * 3_600_000;
const COMPOSE = "cd /var/tmp/checkout; /opt/docker-compose -f deploy/compose.yaml";

// The guest has no network, so it makes its own images under the names that the deployment's files use.
const NODE_IMAGE = `FROM debian
COPY . /
RUN ln -s ../lib/npm/bin/npm-cli.js /usr/local/bin/npm && useradd --uid 1000 --create-home node
ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin npm_config_userconfig=/npmrc`;
const POSTGRES_START = `#!/bin/sh -e
if [ ! -e $PGDATA/PG_VERSION ]; then
  echo "$POSTGRES_PASSWORD" >/tmp/password
  initdb --username "$POSTGRES_USER" --pwfile /tmp/password --encoding UTF8 --no-sync
  echo "create database $POSTGRES_USER" | postgres --single postgres
  echo 'host all all all scram-sha-256' >>$PGDATA/pg_hba.conf
fi
exec postgres -h '*' -c jit=off`;
const POSTGRES_IMAGE = `FROM debian
COPY start /
ENV PATH=/usr/lib/postgresql/15/bin:/usr/bin PGDATA=/var/lib/postgresql/data
RUN install -d -o postgres -g postgres -m 0700 $PGDATA
USER postgres
STOPSIGNAL SIGINT
CMD ["sh", "-e", "/start"]`;

const api = apiAt(CONSOLE_URL);

async function bringUp() {
  await asRootSlowly(`${COMPOSE} up -d`);
  const health = "docker inspect --format '{{.State.Health.Status}}' sandbox-audit-console-1";
  await expect.poll(() => asRoot(health), PATIENCE).toBe("healthy");
}

beforeAll(async () => {
  await startDocker();
  await asRootSlowly(`test -d /var/tmp/checkout && exit
    docker import /opt/debian.tar debian; export DOCKER_BUILDKIT=1
    mkdir /var/tmp/postgres; cd /var/tmp/postgres
    echo ${quote(POSTGRES_START)} >start; echo ${quote(POSTGRES_IMAGE)} >Dockerfile
    docker build -t postgres:17 .
    echo ${quote(NODE_IMAGE)} >/var/tmp/node.Dockerfile
    docker build -t node:22-bookworm-slim -f /var/tmp/node.Dockerfile /opt/node-image
    cp -r /opt/checkout /var/tmp/checkout; cd /var/tmp/checkout
    printf '%s\\n' 'POSTGRES_PASSWORD=p@ss/word' SANDBOX_AUDIT_SESSION_SECRET=${"5".repeat(64)} \\
      SANDBOX_AUDIT_ADMIN_TOKEN=${ADMIN_TOKEN} >deploy/.env`);
}, HOURS);

test("the image builds, and holds none of the deployment's secrets", { timeout: HOURS }, async () => {
  await asRootSlowly(`${COMPOSE} build`);
  const inImage = "docker run --rm --entrypoint sh sandbox-audit-console -c";
  expect(await asRoot(`${inImage} 'id -u; find /opt -name ".env*"'`)).toBe("1000");
});

test(
  "the console serves a collector, and keeps its data when its containers are replaced",
  { timeout: HOURS },
  async () => {
    await bringUp();
    expect(await asRoot(`${COMPOSE} logs console`)).toContain(`${CONSOLE_URL}/setup?token=`);
    const { token } = await api("/api/senate/tokens", { name: "guest", role: "collector" });
    const box = await makeGuestSandbox({ user: "ordinary" });
    const run = (id: string, job: string) =>
      box.shell(`export SANDBOX_AUDIT_URL=${CONSOLE_URL} SANDBOX_AUDIT_TOKEN=${token}
      sandbox-audit run --analysis-id ${id} -- ${job}; status=$?; sandbox-audit flush --wait 10m >&2; exit $status`);
    expect(await run("reads-a-key", `cat ${box.key}`)).toMatchObject({ status: 123, stdout: "" });
    const stored = async () => ({
      reviews: (await api("/api/senate/reviews")).reviews,
      events: (await api("/api/senate/sandbox-audit/events?analysis_id=reads-a-key")).events,
      keys: await api("/api/senate/seal-keys"),
    });
    const before = await stored();
    expect(before.reviews).toMatchObject([{ analysis_id: "reads-a-key", status: "open" }]);

    await asRootSlowly(`${COMPOSE} down`);
    await bringUp();
    expect(await stored()).toEqual(before);
    expect((await run("after-restart", "true")).status).toBe(0);
    expect((await api("/api/senate/runs")).runs).toHaveLength(2);
  },
);
