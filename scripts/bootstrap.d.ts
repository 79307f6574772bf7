export const ROOT: string;
export const CLI: string;
export function run(command: string, args: string[], env?: Record<string, string>): Promise<number>;
export function bootstrap(): Promise<void>;
