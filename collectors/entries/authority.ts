export { makeAuthority } from "../sandbox/network/interception/authority";
