import { runtime } from "@/lib/console/base/runtime";
import { operation, route } from "@/lib/console/http/route";
import { getStorage, storageSchema } from "@/lib/console/operations/get-storage";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Get the database's size, and the room left on its disk",
      access: ["admin"],
      reply: storageSchema,
    },
    ({ ctx }) => getStorage(ctx, runtime().disk),
  ),
});
