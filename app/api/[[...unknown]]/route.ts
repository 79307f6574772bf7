import { route } from "@/lib/console/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({});
