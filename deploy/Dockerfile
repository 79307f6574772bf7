# The console. From the root of a checkout: docker build -f deploy/Dockerfile -t sandbox-audit .
ARG NODE_IMAGE=docker.io/library/node:22-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
# npm runs the first of these after it installs.
COPY scripts/prepare.js scripts/bootstrap.js scripts/
RUN npm ci --no-audit --no-fund
COPY . .
RUN npm pack --loglevel=warn \
  && npm install --global --prefix /opt/sandbox-audit --ignore-scripts --no-audit --no-fund ./sandbox-audit-*.tgz

FROM ${NODE_IMAGE}
COPY --from=build /opt/sandbox-audit /opt/sandbox-audit
ENV PATH=/opt/sandbox-audit/bin:$PATH SANDBOX_AUDIT_HOME=/var/lib/sandbox-audit
RUN install -d -o 1000 -g 1000 -m 0700 /var/lib/sandbox-audit
# The base image's `node` user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
VOLUME /var/lib/sandbox-audit
EXPOSE 3000
# It asks only itself, by an address that its certificate does not name.
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s CMD ["node", "-e", "require(process.env.SANDBOX_AUDIT_TLS_CERT ? 'https' : 'http').get({ host: '127.0.0.1', port: 3000, path: '/api/health', rejectUnauthorized: false }, (reply) => process.exit(reply.statusCode === 200 ? 0 : 1))"]
ENTRYPOINT ["sandbox-audit"]
CMD ["serve", "--host", "0.0.0.0"]
