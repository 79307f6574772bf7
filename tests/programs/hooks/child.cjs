try {
  console.log(eval("process.env.KEPT"));
} catch (error) {
  console.log(error.code);
}
