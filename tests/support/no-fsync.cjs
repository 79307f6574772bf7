// For NODE_OPTIONS=--require: switches syncing off, to show what it costs and that a test can tell the difference.
/* global process */
process.getBuiltinModule("node:fs").fsyncSync = () => {};
process.getBuiltinModule("node:module").syncBuiltinESMExports();
