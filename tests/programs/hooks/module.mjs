import { runInThisContext } from "node:vm";

export default runInThisContext("9");
