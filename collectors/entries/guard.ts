import { loadBundle } from "./load-bundle";

loadBundle("guard");
