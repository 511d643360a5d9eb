package api

func (s *Server) secretRoutes() {}
