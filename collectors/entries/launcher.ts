import { loadBundle } from "./load-bundle";

loadBundle("launcher");
