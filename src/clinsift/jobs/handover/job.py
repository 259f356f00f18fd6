methods=()
