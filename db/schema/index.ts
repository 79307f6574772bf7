/**
 * Tables that belong to an analysis have `analysis_id` in every key and no triggers,
 * so that they can be sharded by it.
 */
export * from "./access";
export * from "./analyses";
export * from "./approvals";
export * from "./events";
export * from "./policies";
export * from "./reviews";
export * from "./seals";
export * from "./webhooks";
